package script

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"bpmtop/actions/inject/template"
)

// Origin is the scheme, host and port of a URL. It cannot contain placeholders, so that the write safeguards
// can check it before the run starts.
type Origin struct {
	Secure   bool
	Host     string // as in the URL, with the optional port
	Hostname string // lowercase, without the port
	Port     int
}

func (o Origin) String() string {
	if o.Secure {
		return "https://" + o.Host
	}
	return "http://" + o.Host
}

var (
	originPattern = regexp.MustCompile(`^(?i:https?)://[^/?#]+`)
	defaultPorts  = map[string]string{"http": "80", "https": "443"}
)

// ParseOrigin parses the origin of a URL or URL template. Its errors omit rawURL, which may contain a secret.
func ParseOrigin(rawURL string) (Origin, error) {
	originText := originPattern.FindString(strings.TrimSpace(rawURL))
	if strings.Contains(originText, "{{") {
		return Origin{}, errors.New("the URL's host and port cannot contain a placeholder")
	}
	parsedURL, err := url.Parse(originText)
	if err != nil || parsedURL.Hostname() == "" {
		return Origin{}, errors.New("the URL must start with http:// or https://, a host and an optional port")
	}
	origin := Origin{Secure: parsedURL.Scheme == "https", Host: parsedURL.Host,
		Hostname: strings.ToLower(parsedURL.Hostname())}
	origin.Port, err = strconv.Atoi(cmp.Or(parsedURL.Port(), defaultPorts[parsedURL.Scheme]))
	if err != nil || origin.Port < 1 || origin.Port > 65535 {
		return Origin{}, errors.New("the URL's port must be from 1 to 65535")
	}
	return origin, nil
}

var placeholderOrUnsafePattern = regexp.MustCompile(`\{\{[^{}]*\}\}|[^!-~]+`)

func (c *compiler) compileURL(step *Step, rawURL string) (err error) {
	rawURL = strings.TrimSpace(rawURL)
	if step.Origin, err = ParseOrigin(rawURL); err != nil {
		return err
	}
	originText := originPattern.FindString(rawURL)
	if strings.Contains(originText, "@") {
		return errors.New("the URL contains a user or a password: use basic auth with password_env or password_file")
	}
	if _, err := template.Parse("URL", rawURL, template.URL, c.scope); err != nil {
		return err
	}
	step.Endpoint.Address = net.JoinHostPort(step.Origin.Hostname, strconv.Itoa(step.Origin.Port))
	if step.Origin.Secure && c.isAPIOrigin(step.Origin) {
		step.Endpoint.TLS = c.apiTLSConfig
	} else if step.Origin.Secure {
		step.Endpoint.TLS = c.tlsConfig
	}
	requestTarget := rawURL[len(originText):]
	fragmentIndex := strings.IndexByte(template.Mask(requestTarget), '#')
	if fragmentIndex >= 0 {
		requestTarget = requestTarget[:fragmentIndex]
	}
	requestTarget = "/" + strings.TrimPrefix(requestTarget, "/")
	requestTarget = placeholderOrUnsafePattern.ReplaceAllStringFunc(requestTarget, func(text string) string {
		if strings.HasPrefix(text, "{{") {
			return text
		}
		return url.PathEscape(text)
	})
	step.requestTarget, err = template.Parse("URL", requestTarget, template.URL, c.scope)
	return err
}
