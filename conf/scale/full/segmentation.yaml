samples: 200
