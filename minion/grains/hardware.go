package grains

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"strings"

	"natron/internal/value"
)

const dmi = "/sys/class/dmi/id/"

func addHardware(grains *value.Dict) {
	lazyGroup(grains, processors, "num_cpus", "cpu_model", "cpu_flags")
	lazyGroup(grains, memory, "mem_total", "swap_total")
	lazyGroup(grains, drives, "disks", "ssds")
	grains.SetLazy("efi", func() value.Value { return exists("/sys/firmware/efi") })
	grains.SetLazy("efi-secure-boot", func() value.Value {
		return strings.HasSuffix(readText("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"), "\x01")
	})
	grains.SetLazy("zfs_support", func() value.Value { return exists("/sys/module/zfs") })
	grains.SetLazy("virtual", virtualization)
	// Not /.dockerenv, which stays in a machine's disk image that was built in a container.
	if groups := readText("/proc/1/cgroup"); strings.Contains(groups, ":/docker") || strings.Contains(groups, ":/system.slice/docker") {
		grains.Set("virtual_subtype", "Docker")
	} else if exists("/run/.containerenv") {
		grains.Set("virtual_subtype", "Podman")
	}
	if !exists(dmi) {
		return
	}
	for _, pair := range [][2]string{
		{"manufacturer", "sys_vendor"}, {"productname", "product_name"}, {"boardname", "board_name"},
		{"serialnumber", "product_serial"}, {"uuid", "product_uuid"}, {"biosvendor", "bios_vendor"},
		{"biosversion", "bios_version"}, {"biosreleasedate", "bios_date"},
	} {
		grains.SetLazy(pair[0], func() value.Value { return readText(dmi + pair[1]) })
	}
}

func processors() *value.Dict {
	text := "\n" + readText("/proc/cpuinfo")
	first, _, _ := strings.Cut(text, "\n\n")
	cpu := fields(first, ":")
	return value.DictOf(
		"num_cpus", cmp.Or(strings.Count(text, "\nprocessor"), runtime.NumCPU()),
		"cpu_model", cmp.Or(cpu["model name"], "Unknown"),
		"cpu_flags", value.ListFrom(strings.Fields(cmp.Or(cpu["flags"], cpu["Features"]))),
	)
}

func memory() *value.Dict {
	sizes := fields(readText("/proc/meminfo"), ":")
	mebibytes := func(name string) int {
		kibibytes, _ := strconv.Atoi(strings.TrimSuffix(sizes[name], " kB"))
		return kibibytes / 1024
	}
	return value.DictOf("mem_total", mebibytes("MemTotal"), "swap_total", mebibytes("SwapTotal"))
}

func drives() *value.Dict {
	disks, ssds := &value.List{}, &value.List{}
	devices, _ := os.ReadDir("/sys/block")
	for _, device := range devices {
		folder := "/sys/block/" + device.Name()
		if !exists(folder + "/device") {
			continue
		}
		if readText(folder+"/queue/rotational") == "0" {
			ssds.Append(device.Name())
		} else {
			disks.Append(device.Name())
		}
	}
	return value.DictOf("disks", disks, "ssds", ssds)
}

func virtualization() value.Value {
	switch container := readText("/run/systemd/container"); {
	case container == "lxc" || container == "systemd-nspawn":
		return "LXC"
	case container != "" || exists("/.dockerenv") || exists("/run/.containerenv"):
		return "container"
	}
	maker := strings.ToLower(readText(dmi+"sys_vendor") + " " + readText(dmi+"product_name") + " " + readText("/sys/hypervisor/type"))
	for _, sign := range [][2]string{
		{"vmware", "VMware"}, {"virtualbox", "VirtualBox"}, {"xen", "xen"}, {"virtual machine", "VirtualPC"},
		{"parallels", "Parallels"}, {"amazon ec2", "amazon"}, {"kvm", "kvm"}, {"qemu", "kvm"},
		{"google", "kvm"}, {"openstack", "kvm"}, {"droplet", "kvm"},
	} {
		if strings.Contains(maker, sign[0]) {
			return sign[1]
		}
	}
	if strings.Contains(readText("/sys/devices/system/clocksource/clocksource0/available_clocksource"), "kvm-clock") {
		return "kvm"
	}
	return "physical"
}
