package provider

import (
	"slices"
	"strings"
)

// Configurable is a provider whose agent loads settings from the project that it runs in.
type Configurable interface {
	// ProjectSettings lists the files and folders that can run code or widen access, as NAME or FOLDER/NAME.
	// Each counts in any folder of a project.
	ProjectSettings() []string
}

// ProjectSettings lists those of every provider.
func (s Set) ProjectSettings() (all []string) {
	for _, p := range s {
		if configurable, ok := p.(Configurable); ok {
			all = append(all, configurable.ProjectSettings()...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// IsProjectSetting reports whether a file, by its path in a project, is or could stand for some agent's settings.
// Letter case is ignored, as some file systems ignore it.
func (s Set) IsProjectSetting(path string) bool {
	path = "/" + folded(path) + "/"
	for _, p := range s {
		configurable, ok := p.(Configurable)
		if !ok {
			continue
		}
		for _, setting := range configurable.ProjectSettings() {
			// A file in the place of the settings' folder is a link to another.
			folder, _, _ := strings.Cut(setting, "/")
			if strings.Contains(path, "/"+strings.ToLower(setting)+"/") || strings.HasSuffix(path, "/"+folder+"/") {
				return true
			}
		}
	}
	return false
}

// folded goes by way of upper case, so that letters such as the long s fold as they do in a file system.
func folded(name string) string { return strings.ToLower(strings.ToUpper(name)) }
