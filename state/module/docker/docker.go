// Package docker holds the states that manage Docker's containers, images, networks and volumes.
package docker

import (
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the docker_* families.
func Functions() []state.Function {
	return []state.Function{
		state.Watching("docker_container.running", "Runs a container, and replaces one whose settings differ.", plans.Patient(running), plans.Patient(watchRunning)),
		plans.Define("docker_container.stopped", "Stops containers.", stopped),
		plans.Define("docker_container.absent", "Removes a container.", containerAbsent),
		state.Watching("docker_image.present", "Pulls, builds or loads an image, and does so again when a watched state changes.", plans.Patient(imagePresent), plans.Patient(watchImage)),
		plans.Define("docker_image.absent", "Removes images.", imageAbsent),
		plans.Define("docker_network.present", "Ensures that a network exists.", networkPresent),
		plans.Define("docker_network.absent", "Disconnects a network's containers, and removes it.", networkAbsent),
		plans.Define("docker_volume.present", "Ensures that a volume exists.", volumePresent),
		plans.Define("docker_volume.absent", "Removes a volume, with its data.", volumeAbsent),
	}
}

func orName(several []string, name string) []string {
	if several == nil {
		return []string{name}
	}
	return several
}
