package config

// nearest returns the candidate that word most likely misspells, or "".
func nearest(word string, candidates []string) string {
	folded := []rune(fold(word))
	best, bestDistance := "", len(folded)/3+2
	for _, candidate := range candidates {
		other := []rune(fold(candidate))
		if len(folded)-len(other) >= bestDistance {
			continue
		}
		if d := editDistance(folded, other); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// editDistance is the Levenshtein distance.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
