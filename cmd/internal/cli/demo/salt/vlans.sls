{% import_yaml 'vlans.yaml' as vlans %}
{% for name, number in vlans.items() %}
vlan-{{ number }}:
  test.succeed_without_changes:
    - name: {{ name }}
{% endfor %}
