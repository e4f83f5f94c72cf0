// Package network holds the network functions: this machine's interfaces, and address arithmetic.
package network

import "natron/internal/job"

// Functions returns the family.
func Functions() []job.Function {
	hardware := job.Query("network.hw_addr", "Returns an interface's hardware address.", describing(hardwareAddress))
	addresses4 := job.Query("network.ip_addrs", "Returns the machine's IPv4 addresses.", ipv4.addresses)
	addresses6 := job.Query("network.ip_addrs6", "Returns the machine's IPv6 addresses.", ipv6.addresses)
	getName := job.Query("network.get_hostname", "Returns the host name.", hostname)
	setName := job.Define("network.mod_hostname", "Sets the host name, now and at boot, and changes it in the hosts file.", rename)
	return []job.Function{
		job.Query("network.interfaces", "Describes every interface.", interfaces),
		job.Query("network.interface", "Describes an interface's IPv4 addresses.", describing(inet)),
		job.Query("network.interface_ip", "Returns an interface's first IPv4 address.", describing(firstAddress)),
		hardware, hardware.Alias("network.hwaddr"),
		addresses4, addresses4.Alias("network.ipaddrs"), addresses6, addresses6.Alias("network.ipaddrs6"),
		job.Query("network.subnets", "Returns the machine's IPv4 subnets.", ipv4.subnets),
		job.Query("network.subnets6", "Returns the machine's IPv6 subnets.", ipv6.subnets),
		job.Query("network.ip_networks", "Returns the machine's IPv4 networks.", ipv4.networks),
		job.Query("network.ip_networks6", "Returns the machine's IPv6 networks.", ipv6.networks),
		job.Query("network.in_subnet", "Says whether the machine has an address in a subnet.", inSubnet),
		job.Query("network.ip_in_subnet", "Says whether an address is in a subnet.", addressInSubnet),
		job.Query("network.calc_net", "Returns the network that an address is in.", calculateNetwork),
		job.Query("network.convert_cidr", "Returns a network's address, netmask and broadcast address.", convertCIDR),
		job.Query("network.is_private", "Says whether an address is private.", onAddress(isOfClass("private"))),
		job.Query("network.is_loopback", "Says whether an address is a loopback address.", onAddress(isOfClass("loopback"))),
		job.Query("network.reverse_ip", "Returns the name of an address's PTR record.", onAddress(reversePointer)),
		job.Query("network.iphexval", "Returns an address in hexadecimal.", onAddress(hexadecimal)),
		job.Query("network.routes", "Returns the main routing table.", routes),
		job.Query("network.default_route", "Returns the default routes.", defaultRoutes),
		job.Query("network.get_route", "Returns the route that packets to an address take.", routeTo),
		getName, getName.Alias("system.get_computer_name"),
		job.Query("network.get_fqdn", "Returns the fully qualified host name.", fqdn),
		setName, setName.Alias("system.set_computer_name"),
		job.Query("network.arp", "Returns the IPv4 address of each hardware address nearby.", neighbours),
		job.Query("network.netstat", "Describes the TCP and UDP sockets.", sockets),
		job.Query("network.active_tcp", "Returns both ends of each TCP connection.", connections),
		job.Define("network.ping", "Pings a host four times.", ping),
		job.Define("network.traceroute", "Runs traceroute, and describes each hop.", traceroute),
		job.Define("network.dig", "Returns what dig prints for a name.", dig),
		job.Define("network.wol", "Sends a wake-on-LAN packet.", wake),
		job.Query("network.ifacestartswith", "Returns the interfaces whose IPv4 address starts with some text.", interfacesStartingWith),
		job.Query("network.fqdns", "Returns the names that the machine's addresses resolve to.", reverseNames),
		job.Define("network.connect", "Says whether a TCP port accepts connections.", connect),
	}
}
