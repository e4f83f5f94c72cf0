# The way back, applied by Salt: salt '*' state.apply natron.remove
{% from 'natron/map.jinja' import settings, pid_file, is_running with context %}

natron-minion:
{%- if grains.get('init') == 'systemd' %}
  service.dead:
    - enable: false
{%- else %}
  cmd.run:
    - name: kill $(cat {{ pid_file | quote }})
    - onlyif: {{ is_running | json }}
{%- endif %}

natron-settings:
  file.absent:
    - name: {{ settings }}

natron:
  pkg.removed: []
