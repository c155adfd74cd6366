//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// Outside Unix, a FileInfo tells neither the links nor the owner.

func hasOtherLinks(fs.FileInfo) bool { return false }

func copyOwner(*os.File, fs.FileInfo) error { return nil }
