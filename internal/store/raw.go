package store

import (
	"encoding/json"
	"unicode/utf8"
)

// Raw is a path or an argument that is stored byte for byte. JSON would change
// a string that is not UTF-8, so such a one is stored as {"base64": "..."}.
// It is for state files: what --json prints is always a plain string.
type Raw string

type rawBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (r Raw) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(r)) {
		return json.Marshal(string(r))
	}
	return json.Marshal(rawBytes{Base64: []byte(r)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Raw) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '{' {
		return json.Unmarshal(data, (*string)(r))
	}
	var raw rawBytes
	err := json.Unmarshal(data, &raw)
	*r = Raw(raw.Base64)
	return err
}

// Raws converts strings for storing.
func Raws(values []string) []Raw { return convert[Raw](values) }

// Strings is the inverse of Raws. It never returns nil.
func Strings(values []Raw) []string { return convert[string](values) }

func convert[To, From ~string](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}
