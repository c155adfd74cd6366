package cache

import (
	"crypto/sha256"
	"io"
	"math"
	"os"
	"reflect"
	"runtime/debug"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// A Key is a digest of content.
type Key = [sha256.Size]byte

// Unlike JSON, CBOR gives back integers, and strings that are no UTF-8, as they were.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	decoding, _ = cbor.DecOptions{
		UTF8: cbor.UTF8DecodeInvalid, IntDec: cbor.IntDecConvertSignedOrFail, DefaultMapType: reflect.TypeFor[map[string]any](),
		MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
)

// KeyOf returns the digest of plain data. It does not see unexported fields.
func KeyOf[T any](value T) Key { return sha256.Sum256(encode(value)) }

func encode[T any](value T) []byte {
	encoded, err := encoding.Marshal(value)
	if err != nil {
		panic(err) // plain data always encodes
	}
	return encoded
}

// ownBuild tells builds of the program apart. Go's linker puts a digest of all that it links near the start of the file.
var ownBuild = sync.OnceValues(func() (Key, error) {
	const start = 64 << 10
	path, err := os.Executable()
	if err != nil {
		return Key{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return Key{}, err
	}
	defer file.Close()
	digest := sha256.New()
	if info, isKnown := debug.ReadBuildInfo(); isKnown {
		digest.Write([]byte(info.String()))
	}
	_, err = io.Copy(digest, io.LimitReader(file, start))
	return Key(digest.Sum(nil)), err
})
