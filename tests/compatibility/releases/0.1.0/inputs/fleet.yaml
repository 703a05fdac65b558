types:
  vehicle:
  van: {extends: vehicle, objects: [van-1], description: Light enough for any road.}
  truck: {extends: [vehicle]}
