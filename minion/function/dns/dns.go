// Package dns holds the dig and dnsutil functions. They need no dig command.
package dns

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/ipaddr"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns both families.
func Functions() []job.Function {
	functions := []job.Function{job.Define("dnsutil.serial", "Returns a zone's serial number, which is kept in a grain.", serial)}
	for _, f := range []job.Function{
		job.Query("A", "Returns a host's IPv4 addresses.", onHost(resolver.ipv4)),
		job.Query("AAAA", "Returns a host's IPv6 addresses.", onHost(resolver.ipv6)),
		job.Query("PTR", "Returns the names of an address.", onHost(resolver.names)),
		job.Query("TXT", "Returns a name's text records, in quotes.", onHost(resolver.texts)),
		job.Query("CNAME", "Returns the name that an alias stands for.", canonicalName),
		job.Query("NS", "Returns a domain's name servers.", nameServers),
		job.Query("MX", "Returns a domain's mail servers, each with its preference.", mailServers),
		job.Query("check_ip", "Says whether text is an address or a network.", checkAddress),
	} {
		for _, name := range slices.Compact([]string{"dig." + f.Name, "dig." + strings.ToLower(f.Name), "dnsutil." + f.Name}) {
			functions = append(functions, f.Alias(name))
		}
	}
	return functions
}

type resolver struct {
	Nameserver string `arg:"nameserver" doc:"The server to ask, perhaps with a port; the system's unless given."`
}

func (r resolver) client() *net.Resolver {
	if r.Nameserver == "" {
		return net.DefaultResolver
	}
	server := r.Nameserver
	if _, _, err := net.SplitHostPort(server); err != nil {
		server = net.JoinHostPort(server, "53")
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

// unlessAbsent drops the error of a name without such records. A server that fails stays an error,
// so that a template never takes an outage for an empty answer.
func unlessAbsent(err error) error {
	_, otherFamily := errors.AsType[*net.AddrError](err)
	if fault, ok := errors.AsType[*net.DNSError](err); otherFamily || (ok && fault.IsNotFound) {
		return nil
	}
	return err
}

func (r resolver) addresses(ctx context.Context, network, host string) (texts []string, err error) {
	found, err := r.client().LookupIP(ctx, network, host)
	for _, address := range found {
		texts = append(texts, address.String())
	}
	return texts, unlessAbsent(err)
}

func (r resolver) ipv4(ctx context.Context, host string) ([]string, error) {
	return r.addresses(ctx, "ip4", host)
}

func (r resolver) ipv6(ctx context.Context, host string) ([]string, error) {
	return r.addresses(ctx, "ip6", host)
}

func (r resolver) names(ctx context.Context, address string) ([]string, error) {
	return r.client().LookupAddr(ctx, address)
}

func (r resolver) texts(ctx context.Context, name string) ([]string, error) {
	texts, err := r.client().LookupTXT(ctx, name)
	for i := range texts {
		texts[i] = strconv.Quote(texts[i])
	}
	return texts, err
}

type hostArgs struct {
	Host string `arg:"host,required" doc:"What to look up."`
	resolver
}

func onHost(look func(resolver, context.Context, string) ([]string, error)) func(context.Context, *job.Env, hostArgs) (value.Value, error) {
	return func(ctx context.Context, _ *job.Env, a hostArgs) (value.Value, error) {
		found, err := look(a.resolver, ctx, a.Host)
		return value.ListFrom(found), unlessAbsent(err)
	}
}

func canonicalName(ctx context.Context, _ *job.Env, a hostArgs) (value.Value, error) {
	name, err := a.client().LookupCNAME(ctx, a.Host)
	if strings.EqualFold(strings.TrimSuffix(name, "."), strings.TrimSuffix(a.Host, ".")) {
		name = ""
	}
	return name, unlessAbsent(err)
}

type domainArgs struct {
	Domain  string `arg:"domain,required" doc:"The domain."`
	Resolve *bool  `arg:"resolve" doc:"Returns addresses instead of names; the default for NS only."`
	resolver
}

func (a domainArgs) hosts(ctx context.Context, name string, resolve bool) ([]string, error) {
	if (a.Resolve == nil && resolve) || (a.Resolve != nil && *a.Resolve) {
		return a.ipv4(ctx, name)
	}
	return []string{name}, nil
}

func nameServers(ctx context.Context, _ *job.Env, a domainArgs) (value.Value, error) {
	records, err := a.client().LookupNS(ctx, a.Domain)
	var all []string
	for _, record := range records {
		hosts, err := a.hosts(ctx, record.Host, true)
		if err != nil {
			return nil, err
		}
		all = append(all, hosts...)
	}
	return value.ListFrom(all), unlessAbsent(err)
}

func mailServers(ctx context.Context, _ *job.Env, a domainArgs) (value.Value, error) {
	records, err := a.client().LookupMX(ctx, a.Domain)
	all := &value.List{}
	for _, record := range records {
		if hosts, err := a.hosts(ctx, record.Host, false); err != nil {
			return nil, err
		} else if len(hosts) > 0 {
			all.Append(value.ListOf(strconv.Itoa(int(record.Pref)), hosts[0]))
		}
	}
	return all, unlessAbsent(err)
}

type addressArgs struct {
	Address string `arg:"addr|ip_addr,required" doc:"The text."`
}

func checkAddress(_ context.Context, _ *job.Env, a addressArgs) (value.Value, error) {
	network, err := ipaddr.Parse(a.Address)
	return err == nil && network.Bits() > 0, nil
}

type serialArgs struct {
	Zone   string `arg:"zone" doc:"The zone."`
	Update bool   `arg:"update" doc:"Raises the number and stores it."`
}

func serial(ctx context.Context, env *job.Env, a serialArgs) (value.Value, error) {
	grain := strings.TrimSuffix("dnsserial_"+a.Zone, "_")
	next, stored := time.Now().Format("20060102")+"01", env.Grains.Text(grain)
	if !a.Update && stored != "" {
		return stored, nil
	} else if !a.Update {
		return next, nil
	}
	if number, err := strconv.Atoi(stored); err == nil && stored >= next {
		next = strconv.Itoa(number + 1)
	}
	_, err := env.Call(ctx, "grains.setval", args.Of(grain, next))
	return next, err
}
