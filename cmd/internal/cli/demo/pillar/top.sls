base:
  'web*':
    - web
  'switch*':
    - switch
