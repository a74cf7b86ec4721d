# A new domain for a coach_encoder model, which was trained on none of these slots.
intents:
  book_repair: [appliance, brand, fault, visit_day]
slots:
  appliance:
    description: appliance
    values: [dishwasher, washing machine]
  brand:
    description: brand name
    values: [Bosch, Samsung]
  fault:
    description: problem
    values: [leaking, won't start]
  visit_day:
    description: day of the visit
    values: [Monday, tomorrow morning]
