package grains

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"natron/internal/value"
)

// readOSRelease returns the os-release fields of the system under root.
func readOSRelease(root string) map[string]string {
	text := readText(filepath.Join(root, "etc/os-release"))
	if text == "" {
		text = readText(filepath.Join(root, "usr/lib/os-release"))
	}
	release := fields(text, "=")
	if release["ID"] == "centos" && !strings.Contains(release["NAME"], "Stream") {
		// Its os-release lacks the minor version.
		_, rest, _ := strings.Cut(readText(filepath.Join(root, "etc/centos-release")), "release ")
		number, _, _ := strings.Cut(rest, " ")
		release["VERSION_ID"] = cmp.Or(number, release["VERSION_ID"])
	}
	return release
}

func addDistribution(grains *value.Dict, release map[string]string) {
	name, family := distributionNames(release)
	number, codename := release["VERSION_ID"], codenameOf(release)
	fullName := cmp.Or(release["NAME"], name)
	if name == "Debian" || name == "Raspbian" {
		fullName = name
	}
	grains.Update(value.DictOf(
		"os", name,
		"os_family", family,
		"osfullname", cmp.Or(release["NAME"], name),
		"oscodename", codename,
		"osrelease", number,
		"osarch", packageArchitecture(family, grains.Text("cpuarch")),
		"lsb_distrib_id", cmp.Or(release["NAME"], name),
		"lsb_distrib_release", number,
		"lsb_distrib_codename", codename,
	))
	parts := &value.List{}
	for part := range strings.SplitSeq(number, ".") {
		if whole, err := strconv.Atoi(part); err == nil {
			parts.Append(whole)
		} else {
			parts.Append(part)
		}
	}
	grains.Set("osrelease_info", value.Tuple(parts.Items))
	if major, ok := parts.Items[0].(int); ok {
		grains.Set("osmajorrelease", major)
		if name != "Ubuntu" && name != "Pop" && name != "NixOS" {
			number = strconv.Itoa(major)
		}
	}
	grains.Set("osfinger", fullName+"-"+number)
}

// codenameOf follows Salt, whose codename for some of the Red Hat family is the whole name.
func codenameOf(release map[string]string) string {
	if codename, named := release["VERSION_CODENAME"]; named {
		return codename
	} else if !slices.Contains([]string{"rhel", "almalinux", "rocky", "debian"}, release["ID"]) {
		return release["PRETTY_NAME"]
	}
	_, inBrackets, _ := strings.Cut(release["VERSION"], "(")
	return strings.TrimSuffix(inBrackets, ")")
}

// distributionNames returns the os and os_family grains.
func distributionNames(release map[string]string) (name, family string) {
	switch id := release["ID"]; id {
	case "debian", "ubuntu", "raspbian", "kali", "devuan", "pop", "fedora", "rocky", "arch", "alpine", "gentoo":
		name = strings.ToUpper(id[:1]) + id[1:]
	case "rhel":
		name = "RedHat"
	case "centos":
		name = strings.TrimSuffix(release["NAME"], " Linux")
	case "almalinux":
		name = "AlmaLinux"
	case "amzn":
		name = "Amazon"
	case "ol":
		name = "OEL"
	case "linuxmint":
		name = "Mint"
	case "sles", "opensuse-leap", "opensuse-tumbleweed":
		name = "SUSE"
	default:
		name = cmp.Or(strings.TrimSuffix(release["NAME"], " Linux"), "Linux")
	}
	kin := strings.Fields(release["ID"] + " " + release["ID_LIKE"])
	for _, candidate := range [][2]string{
		{"debian", "Debian"}, {"ubuntu", "Debian"}, {"rhel", "RedHat"}, {"fedora", "RedHat"},
		{"centos", "RedHat"}, {"suse", "Suse"}, {"arch", "Arch"},
	} {
		if slices.Contains(kin, candidate[0]) {
			return name, candidate[1]
		}
	}
	return name, name
}

func packageArchitecture(family, cpu string) string {
	if family != "Debian" {
		return cpu
	}
	switch runtime.GOARCH {
	case "386":
		return "i386"
	case "arm":
		return "armhf"
	case "ppc64le":
		return "ppc64el"
	}
	return runtime.GOARCH
}
