web-config:
  file.managed:
    - name: {{ grains['home'] }}/web.conf
    - source: salt://web/web.conf.jinja
    - template: jinja

web-reload:
  cmd.run:
    - name: echo reloaded
    - onchanges:
      - file: web-config
