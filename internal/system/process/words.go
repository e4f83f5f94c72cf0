package process

import (
	"errors"
	"strings"
)

// Quote returns text as one word of a shell command, as Python's shlex.quote does.
func Quote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}

// Split cuts a command line into words, as Python's shlex.split does.
func Split(line string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		case c == '\\' && quote != '\'':
			if i++; i == len(line) {
				return nil, errors.New("No escaped character")
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				word = append(word, c)
			}
			word = append(word, line[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, errors.New("No closing quotation")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
