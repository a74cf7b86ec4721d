# The sentences are model-written and model-labelled.
version: "3.1"
nlu:
  - intent: book_repair
    examples: |
      - my [Bosch](brand) [dishwasher](appliance) is [leaking](fault)
      - the [washing machine](appliance) [won't start](fault), can you come [tomorrow morning](visit_day)?
      - send an engineer [on Monday](visit_day) for a [Samsung](brand) [freezer](appliance)
      - our [oven](appliance) [trips the fuse](fault)
      - it's a [Miele](brand) and it [makes a grinding noise](fault)
      - I need someone to look at the [boiler](appliance) [today](visit_day)
      - [next Friday](visit_day) would suit me
      - the [tumble dryer](appliance) we bought from [Beko](brand) is [overheating](fault)
      - book a repair for my [hob](appliance), it [smells of gas](fault)
      - could you fix a [Whirlpool](brand) [microwave](appliance) [this weekend](visit_day)
      - something is wrong, the [fridge](appliance) [has stopped cooling](fault)
      - I'd like to arrange a repair
