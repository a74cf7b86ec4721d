# Longer than the training sentences, with new values and new combinations of slots. Model-written and model-labelled.
version: "3.1"
nlu:
  - intent: book_trip
    examples: |
      - book [five](seats) [business](cabin) class seats from [Dublin](origin) to [Singapore](destination) [next Friday](time)
      - I need to get to [Marrakesh](destination) from [Lyon](origin) [tomorrow](time)
      - [2](seats) tickets to [Los Angeles](destination) in [economy](cabin) please
      - are there flights leaving [Warsaw](origin) [on Wednesday](time) for [three](seats) people
      - Fly me [first](cabin) class from [Seoul](origin) to [Vancouver](destination).
      - we want to travel to [Athens](destination) [on June 12th](time), [seven](seats) passengers
  - intent: set_reminder
    examples: |
      - remind me to [defrost the chicken](task) [tomorrow at 7am](time)
      - [on Saturday](time) please remind me to [return the library books](task)
      - don't let me forget to [charge the camera](task) [tonight](time)
      - wake me up at [6.45 a.m.](time)
  - intent: set_timer
    examples: |
      - could you start a [rice](label) timer for [eighteen minutes](duration)
      - set a timer for [40 seconds](duration) called [plank](label)
      - count down [three hours](duration) for the [stew](label)
  - intent: add_to_list
    examples: |
      - add [four](quantity) [tomatoes](item) and [feta cheese](item) to my [grocery](list) list
      - put [socks](item), [a towel](item) and [goggles](item) on the [holiday](list) list
      - we're out of [toothpaste](item), add it to the [pharmacy](list) list
      - I need [12](quantity) [wood screws](item) on the [hardware](list) list
  - intent: play_music
    examples: |
      - play [Respect](song) by [Aretha Franklin](artist) in the [bathroom](room)
      - put on some [reggae](genre) by [Bob Marley](artist) in the [garden](room)
      - I want to hear the song [Space Oddity](song) on the [kitchen](room) speaker
      - Let's have some [classical](genre) music in the [study](room).
  - intent: control_lights
    examples: |
      - turn [on](state) the [dining room](room) lights and make them [purple](colour)
      - set the [nursery](room) lamp to [red](colour) at [ten](brightness) percent
      - switch the lights [on](state) in the [basement](room) at [60](brightness) percent
      - please turn the [garage](room) lights [off](state)
  - intent: check_weather
    examples: |
      - will it be [cloudy](condition) in [Edinburgh](place) [tomorrow afternoon](time)?
      - is there any [hail](condition) expected in [Santiago](place) [on Monday](time)
      - what's the forecast for [Ho Chi Minh City](place) [this weekend](time)
      - Is it going to [snow](condition) in [Tromsø](place) [tonight](time)?
  - intent: send_message
    examples: |
      - send a message to [Olga](contact) on [Telegram](app) saying [the train is delayed](message)
      - tell [my brother](contact) by [email](app) that [the keys are under the mat](message)
      - text [Samir](contact) that [I will be home soon](message)
  - intent: order_delivery
    examples: |
      - order [three](quantity) [cheeseburgers](dish) to [9 Oak Rd., Flat 1, York](address) by [7pm](time)
      - have [dumplings](dish) delivered to [220 Station Road](address) [tonight](time)
      - I'd like [2](quantity) [lamb kebabs](dish) sent to [16 Bridge St., Galway](address)
  - intent: cancel
    examples: |
      - actually, forget it, I don't want that
      - please cancel what I just asked for
  - intent: greet
    examples: |
      - good afternoon, this is [Noor](contact)
      - hey, how's it going
