samples: 2000000
