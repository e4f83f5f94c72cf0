package bench

import "testing"

func BenchmarkPython(b *testing.B) {
	compare(b, func(c *contest) {
		c.masterless()
		c.Write("salt/_modules/shop.py", "def label(n):\n    return '%s-%s' % (__salt__['test.echo']('shelf'), n)\n")
		c.Write("salt/_states/shelf.py", "def labelled(name, n):\n"+
			"    return {'name': name, 'result': True, 'changes': {}, 'comment': __salt__['shop.label'](n), 'dry': __opts__['test']}\n")
		c.Write("salt/top.sls", "base: {'*': [shelves]}\n")
		c.Write("salt/shelves.sls", "{% for n in range(500) %}\ns{{ n }}:\n  shelf.labelled:\n    - n: {{ n }}\n{% endfor %}\n")
		c.time("salt-call, 500 states in a site's Python", 5, call("Succeeded: 500\n", "state.apply"))
		c.time("salt-call, one function in a site's Python", 5, call("shelf-7", "shop.label", "7"))
	})
}
