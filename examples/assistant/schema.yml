# Optional: what the examples cannot show.
slots:
  destination:
    values: [Lisbon, {OSL: [Oslo, Gardermoen]}]
  cabin:
    values: [economy, premium economy, business, first]
    closed: true
  time: {type: datetime}
  duration: {type: duration}
  seats: {type: number}
  quantity: {type: number}
  brightness: {type: number}
