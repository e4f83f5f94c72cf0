base:
  'web*':
    - web
  'db*':
    - database
  'switch*':
    - vlans
