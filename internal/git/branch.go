package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// A BranchBackup is what goes with a branch when it is deleted.
type BranchBackup struct {
	Reflog   []byte      `json:"reflog,omitempty"`
	Settings [][2]string `json:"settings,omitempty"` // the keys under branch.NAME, and their values
}

// hasSettings spares most branches two calls of git config.
func (r Repo) hasSettings(branch string) bool {
	config, _ := os.ReadFile(filepath.Join(r.CommonDir, "config"))
	return strings.Contains(string(config), `[branch "`+strings.ReplaceAll(branch, `"`, `\"`)+`"]`)
}

// BackUpBranch reads a branch's reflog and settings.
func (r Repo) BackUpBranch(ctx context.Context, branch string) (BranchBackup, error) {
	var backup BranchBackup
	var err error
	if backup.Reflog, err = r.readReflog(ctx, branch); err != nil {
		return backup, err
	}
	if !r.hasSettings(branch) {
		return backup, nil
	}
	pairs, err := r.Git("config", "--local", "--list", "-z").Fields(ctx)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "\n")
		if key, ok := strings.CutPrefix(name, "branch."+branch+"."); ok && !strings.Contains(key, ".") {
			backup.Settings = append(backup.Settings, [2]string{key, value})
		}
	}
	return backup, err
}

// DeleteBranch deletes a branch and its settings, if it is at commit. One that
// has moved on is left alone, and one that is already gone is no error.
func (r Repo) DeleteBranch(ctx context.Context, branch, commit string) error {
	if failure := r.DeleteRef(ctx, Heads+branch, commit); failure != nil {
		now, err := r.Resolve(ctx, Heads+branch)
		if err != nil || now == commit {
			return failure
		}
		if now != "" {
			return nil
		}
	}
	if !r.hasSettings(branch) {
		return nil
	}
	return r.Git("config", "--local", "--remove-section", "branch."+branch).Run(ctx)
}

// RecreateBranch makes a branch that does not exist, with its old reflog and settings.
func (r Repo) RecreateBranch(ctx context.Context, branch, commit string, backup BranchBackup) error {
	if !r.hasSettings(branch) {
		for _, setting := range backup.Settings {
			if err := r.Git("config", "--local", "--add", "--", "branch."+branch+"."+setting[0], setting[1]).Run(ctx); err != nil {
				return err
			}
		}
	}
	return r.createWithReflog(ctx, branch, commit, backup.Reflog)
}
