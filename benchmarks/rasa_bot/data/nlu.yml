version: "3.1"
nlu:
  - intent: book_flight
    examples: |
      - fly from [Oslo]{"entity": "city", "role": "from"} to [Rome]{"entity": "city", "role": "to"}
      - book a flight to [Lisbon]{"entity": "city", "role": "to"} from [Paris]{"entity": "city", "role": "from"}
      - i need a ticket from [Madrid]{"entity": "city", "role": "from"} to [Vienna]{"entity": "city", "role": "to"}
      - get me on a plane to [New York]{"entity": "city", "role": "to"}
      - any flights from [Berlin]{"entity": "city", "role": "from"}
      - i want to fly to [Dublin]{"entity": "city", "role": "to"}
  - intent: order_pizza
    examples: |
      - one pizza with [ham]{"entity": "topping", "group": "1"} and another with [olives]{"entity": "topping", "group": "2"}
      - order a [mushroom]{"entity": "topping", "group": "1"} pizza and a [salami]{"entity": "topping", "group": "2"} one
      - a pizza with [onions]{"entity": "topping", "group": "1"} and a second with [tuna]{"entity": "topping", "group": "2"}
      - i'd like a pizza with [spinach]{"entity": "topping", "group": "1"}
      - two pizzas, one with [peppers]{"entity": "topping", "group": "1"} and one with [bacon]{"entity": "topping", "group": "2"}
  - intent: faq/bags
    examples: |
      - how many bags can i take
      - is luggage included
      - what does a suitcase cost
      - can i check a bag
      - how heavy may my baggage be
  - intent: faq/pets
    examples: |
      - can i bring my dog
      - are pets allowed
      - may my cat travel with me
      - what are the rules for animals
      - is there room for a puppy
  - synonym: New York
    examples: |
      - NYC
