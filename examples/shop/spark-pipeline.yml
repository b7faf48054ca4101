name: shop
storage: file:///tmp/penstock-shop
libraries:
  - glob:
      include: transformations/**
