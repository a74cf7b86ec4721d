version: "3.1"
rules:
  - {rule: flight, steps: [{intent: book_flight}, {action: utter_flight}]}
  - {rule: pizza, steps: [{intent: order_pizza}, {action: utter_pizza}]}
  - {rule: seat, steps: [{intent: choose_seat}, {action: utter_seat}]}
  - {rule: faq, steps: [{intent: faq}, {action: utter_faq}]}
  - {rule: fallback, steps: [{intent: nlu_fallback}, {action: utter_sorry}]}
