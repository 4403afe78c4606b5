samples: 500
