package text

import "strings"

// Words splits a typed command at spaces, and honours single and double quotes.
// It reports false for a line that only a shell can read: one with an open quote,
// or with an operator, an expansion or an escape.
func Words(line string) ([]string, bool) {
	var words []string
	var word strings.Builder
	var quote rune
	inWord := false
	for _, r := range line + " " {
		switch {
		case r == quote:
			quote = 0
		case quote != '\'' && strings.ContainsRune("$`\\", r), quote == 0 && strings.ContainsRune("|&;<>()*?[]~#", r):
			return nil, false
		case quote == 0 && r == '=' && len(words) == 0:
			return nil, false
		case quote == 0 && (r == '\'' || r == '"'):
			quote, inWord = r, true
		case quote != 0 || r != ' ' && r != '\t':
			word.WriteRune(r)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	return words, quote == 0
}
