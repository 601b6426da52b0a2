package provider

import "strings"

// Configurable is a provider whose agent loads settings from the project that it runs in.
type Configurable interface {
	// ProjectSettings lists the files and folders that can run code or widen access, in lower case.
	// Each counts in any folder of a project.
	ProjectSettings() []string
}

// IsProjectSetting reports whether a file, by its path in a project, is or could stand for some agent's settings.
// Letter case is ignored, as some file systems ignore it.
func (s Set) IsProjectSetting(path string) bool {
	// By way of upper case, letters such as the long s fold as they do there.
	path = "/" + strings.ToLower(strings.ToUpper(path)) + "/"
	for _, p := range s {
		configurable, ok := p.(Configurable)
		if !ok {
			continue
		}
		for _, setting := range configurable.ProjectSettings() {
			// A file in the place of the settings' folder is a link to another.
			folder, _, _ := strings.Cut(setting, "/")
			if strings.Contains(path, "/"+setting+"/") || strings.HasSuffix(path, "/"+folder+"/") {
				return true
			}
		}
	}
	return false
}
