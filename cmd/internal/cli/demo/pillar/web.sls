web:
  port: 8080
  workers: {{ 4 if grains['id'] == 'web1' else 2 }}
