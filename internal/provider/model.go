package provider

// ModelPrefixer is a provider whose models' ids all start alike. The dashboard leaves that start off, in every provider's rows.
type ModelPrefixer interface {
	ModelPrefix() string
}

// ModelPrefixes lists the prefixes of the providers that have one.
func (s Set) ModelPrefixes() []string {
	var prefixes []string
	for _, p := range s {
		if prefixer, ok := p.(ModelPrefixer); ok {
			prefixes = append(prefixes, prefixer.ModelPrefix())
		}
	}
	return prefixes
}
