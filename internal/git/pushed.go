package git

import (
	"cmp"
	"errors"
	"path"
	"strings"
)

// Pushed is a branch on a remote.
type Pushed struct {
	Remote, Branch string
	// Owner is the account in the remote's address, if that has one.
	Owner string
}

// pushed returns the remote's ref for a branch that is not the default one, or "". It may have been deleted there since.
func (l branchList) pushed(defaultBranch, branch string) string {
	upstream, usual := l[localPrefix+branch].upstream, remotePrefix+"origin/"+branch
	switch {
	case branch == defaultBranch:
		return ""
	case strings.HasPrefix(upstream, remotePrefix) && strings.HasSuffix(upstream, "/"+branch):
		return upstream
	case l.has(usual):
		return usual
	}
	return ""
}

func valueOf(settings []Setting, key string) (value string) {
	for _, s := range settings {
		if s.Key == key {
			value = s.Value
		}
	}
	return value
}

func pushedAs(ref string, settings []Setting) (p Pushed) {
	p.Remote, p.Branch, _ = strings.Cut(shortRef(ref), "/")
	// It is https://HOST/OWNER/NAME or HOST:OWNER/NAME.
	if address := valueOf(settings, "remote."+p.Remote+".url"); strings.Contains(address, ":") && !strings.HasPrefix(address, "file:") {
		p.Owner = path.Base(path.Dir(strings.ReplaceAll(strings.TrimSuffix(address, "/"), ":", "/")))
	}
	return p
}

// PushTarget returns where `git push` sends a branch, under its own name.
func (r Runner) PushTarget(branch string) (Pushed, error) {
	settings, err := r.Settings()
	if err != nil {
		return Pushed{}, err
	}
	remote := cmp.Or(valueOf(settings, "branch."+branch+".pushremote"), valueOf(settings, "remote.pushdefault"))
	if remote == "" && valueOf(settings, "branch."+branch+".merge") == localPrefix+branch {
		remote = valueOf(settings, "branch."+branch+".remote")
	}
	if remote = cmp.Or(remote, "origin"); valueOf(settings, "remote."+remote+".url") == "" {
		return Pushed{}, errors.New("the repository has no remote to push to")
	}
	return pushedAs(remotePrefix+remote+"/"+branch, settings), nil
}
