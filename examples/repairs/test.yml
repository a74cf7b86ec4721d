# The sentences are model-written and model-labelled.
version: "3.1"
nlu:
  - intent: book_repair
    examples: |
      - the [Siemens](brand) [cooker](appliance) is [sparking](fault)
      - can anyone come [on Thursday](visit_day)? my [air conditioner](appliance) [won't turn off](fault)
      - our [coffee machine](appliance) [keeps beeping](fault)
      - please repair my [LG](brand) [television](appliance) [tomorrow](visit_day)
      - I have a [Dyson](brand) [vacuum cleaner](appliance) that [has lost suction](fault)
      - the [water heater](appliance) is [dripping](fault), come [this afternoon](visit_day) please
      - is [next Tuesday](visit_day) free for a look at the [extractor fan](appliance)
      - my [freezer](appliance) from [Electrolux](brand) [makes a loud hum](fault)
      - get a technician out to our [Hotpoint](brand) [dryer](appliance)
      - the [toaster](appliance) [doesn't heat up](fault)
      - it's an [Indesit](brand), and [Saturday](visit_day) is best
      - I want to report a broken [kettle](appliance)
