package opencode

import "testing"

func TestSettingsMayHaveAByteOrderMarkAndComments(t *testing.T) {
	settings := decodeWithComments[struct{ Model string }]([]byte("\ufeff{\"model\": \"a/b\", // mine\n}"))
	if settings.Model != "a/b" {
		t.Errorf("the model is %q", settings.Model)
	}
}
