package helm

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// boundedFunctions replaces the functions that can make a huge value of small arguments.
func (r *run) boundedFunctions() template.FuncMap {
	// The sizes are floats, which do not overflow.
	fits := func(size float64) error { return r.fits(int(min(size, math.MaxInt32))) }
	numbers := func(from, to, step int) error {
		const bytesEach = 16
		return fits(bytesEach * math.Abs((float64(to)-float64(from))/float64(cmp.Or(step, 1))))
	}
	indent := func(name string) func(int, string) (string, error) {
		return func(spaces int, text string) (string, error) {
			if err := fits(float64(spaces) * float64(strings.Count(text, "\n")+1)); err != nil {
				return "", err
			}
			return sprigFunctions()[name].(func(int, string) string)(spaces, text), nil
		}
	}
	return template.FuncMap{
		"indent": indent("indent"), "nindent": indent("nindent"),
		"until": func(count int) ([]int, error) {
			if err := numbers(0, count, 1); err != nil {
				return nil, err
			}
			return sprigFunctions()["until"].(func(int) []int)(count), nil
		},
		"untilStep": func(from, to, step int) ([]int, error) {
			if err := numbers(from, to, step); err != nil {
				return nil, err
			}
			return sprigFunctions()["untilStep"].(func(int, int, int) []int)(from, to, step), nil
		},
		"seq": func(bounds ...int) (string, error) {
			for _, bound := range bounds {
				if err := numbers(0, bound, 1); err != nil {
					return "", err
				}
			}
			return sprigFunctions()["seq"].(func(...int) string)(bounds...), nil
		},
		"repeat": func(count int, text string) (string, error) {
			if err := fits(float64(count) * float64(len(text))); err != nil {
				return "", err
			}
			return strings.Repeat(text, count), nil
		},
		"replace": func(old, replacement, text string) (string, error) {
			if err := fits(float64(strings.Count(text, old)) * float64(len(replacement))); err != nil {
				return "", err
			}
			return strings.ReplaceAll(text, old, replacement), nil
		},
	}
}

// fixedTime is what "now" gives.
var fixedTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// repeatableFunctions replaces those whose result depends on chance, the clock or the order of a map.
func (r *run) repeatableFunctions() template.FuncMap {
	random := rand.New(rand.NewPCG(1, 1))
	// Lower case only, so that no verdict on a name depends on the seed.
	const letters, digits = "abcdfghjklmpqstvwz", "123456789"
	of := func(alphabet string) func(int) (string, error) {
		return func(length int) (string, error) {
			if err := r.fits(length); err != nil {
				return "", err
			}
			text := make([]byte, max(length, 0))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(text), nil
		}
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	hash := func(string) string { return "$2a$10$" + strings.Repeat("a", 53) }
	date := func(layout string, date any, zone string) string {
		switch date.(type) {
		case time.Time, *time.Time, int, int32, int64:
		default:
			date = fixedTime
		}
		return sprigFunctions()["dateInZone"].(func(string, any, string) string)(layout, date, zone)
	}
	anyCertificate := func(...any) certificate { return fixedCertificate() }
	return template.FuncMap{
		"randAlphaNum": of(letters), "randAlpha": of(letters), "randAscii": of(letters), "randNumeric": of(digits),
		"randBytes": func(length int) (string, error) {
			text, err := of(letters)(length)
			return encode(text), err
		},
		"randInt": func(least, _ int) int { return least },
		"shuffle": func(text string) string { return text },
		"uuidv4": func() string {
			return fmt.Sprintf("a%07x-0000-4000-8000-%012x", random.Uint32()>>4, random.Uint64()>>16)
		},
		"now":        func() time.Time { return fixedTime },
		"ago":        func(any) string { return "0s" },
		"date":       func(layout string, at any) string { return date(layout, at, "UTC") },
		"dateInZone": date, "date_in_zone": date,
		"bcrypt":     hash,
		"htpasswd":   func(user, password string) string { return user + ":" + hash(password) },
		"encryptAES": func(_, text string) string { return encode(text) },

		"genPrivateKey": func(string) string { return fixedCertificate().Key },
		"genCA":         anyCertificate, "genCAWithKey": anyCertificate,
		"genSelfSignedCert": anyCertificate, "genSelfSignedCertWithKey": anyCertificate,
		"genSignedCert": anyCertificate, "genSignedCertWithKey": anyCertificate,

		"keys": func(dictionaries ...map[string]any) []string {
			keys := []string{}
			for _, dictionary := range dictionaries {
				keys = append(keys, sortedKeys(dictionary)...)
			}
			return keys
		},
		"values": func(dictionary map[string]any) []any {
			values := []any{}
			for _, key := range sortedKeys(dictionary) {
				values = append(values, dictionary[key])
			}
			return values
		},
	}
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// A certificate has the fields of Sprig's.
type certificate struct{ Cert, Key string }

// fixedCertificate is a real one, since the server parses a CRD's caBundle. Ed25519 signs without chance.
var fixedCertificate = sync.OnceValue(func() certificate {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	about := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: fixedTime, NotAfter: fixedTime, IsCA: true, BasicConstraintsValid: true}
	// Neither call can fail on these constants.
	signed, _ := x509.CreateCertificate(nil, about, about, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	return certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
})
