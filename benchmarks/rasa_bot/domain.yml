version: "3.1"
intents:
  - book_flight
  - order_pizza
  - choose_seat
  - faq: {is_retrieval_intent: true}
entities:
  - seat
  - city: {roles: [from, to]}
  - topping: {groups: ["1", "2"]}
slots:
  seat: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: seat}]}
  origin: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: city, role: from}]}
  destination: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: city, role: to}]}
  first: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: topping, group: "1"}]}
  second: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: topping, group: "2"}]}
actions: [utter_faq]
responses:
  utter_flight: [{text: "Flying from {origin} to {destination}."}]
  utter_pizza: [{text: "First {first}, then {second}."}]
  utter_faq/bags: [{text: "One bag is free."}]
  utter_faq/pets: [{text: "Pets may come."}]
  utter_seat: [{text: "Seat {seat} it is."}]
  utter_sorry: [{text: "I can't help with that."}]
