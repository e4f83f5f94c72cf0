package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/internal/yaml"
)

// maxBody bounds a response that is returned as text.
const maxBody = 100 << 20

// Query holds the arguments that the http.query state and function share.
type Query struct {
	Method     string      `arg:"method" default:"GET" doc:"The HTTP method."`
	Params     *value.Dict `arg:"params" doc:"Parameters to add to the URL."`
	Data       value.Value `arg:"data" doc:"The body: text, or a dict to send as a form."`
	DataFile   string      `arg:"data_file" doc:"A file on the minion to send as the body."`
	HeaderDict *value.Dict `arg:"header_dict" doc:"Headers to send."`
	HeaderList []string    `arg:"header_list" doc:"Headers to send, each as Name: value."`
	Username   string      `arg:"username" doc:"The user for basic authentication."`
	Password   string      `arg:"password" doc:"The password for basic authentication."`
	Agent      string      `arg:"agent" default:"Natron" doc:"The User-Agent header."`
	Decode     bool        `arg:"decode" doc:"Also return the body as data, under dict."`
	DecodeType string      `arg:"decode_type" default:"auto" doc:"json, yaml, plain or auto."`
	Headers    bool        `arg:"headers" doc:"Also return the response's headers."`
	TextOut    string      `arg:"text_out" doc:"A file to write the body to."`
	VerifySSL  bool        `arg:"verify_ssl" default:"true" doc:"False accepts any HTTPS certificate."`
	CABundle   string      `arg:"ca_bundle" doc:"A file of the certificates to trust."`
	Cert       []string    `arg:"cert" doc:"The client's certificate file, and its key file."`
	RaiseError bool        `arg:"raise_error" default:"true" doc:"False treats a status of 400 or more like any other."`
	Timeout    float64     `arg:"timeout|request_timeout" doc:"Seconds to wait for the whole response."`

	_ args.Ignored     `arg:"backend|node|decode_body|hide_fields|persist_session|port|opts"`
	_ args.Unsupported `arg:"header_file|auth|cookies|cookie_jar|cookie_format|data_render|header_render|template_dict|headers_out|decode_out|stream|handle|formdata|formdata_fieldname|formdata_filename"`
}

// Send returns the body, text and status of the response. A failed request is an "error" in the
// result, as in Salt; only bad arguments are an error of the call.
func (q *Query) Send(ctx context.Context, env *job.Env, address string) (*value.Dict, error) {
	request, err := q.request(ctx, address)
	if err != nil {
		return nil, err
	}
	client, err := NewClient(env.Config, TLS{SkipVerify: !q.VerifySSL, CABundle: q.CABundle, Cert: q.Cert})
	if err != nil {
		return nil, err
	}
	client.Timeout = cmp.Or(clock.Seconds(q.Timeout), client.Timeout)
	response, err := client.Do(request)
	if err != nil {
		return value.DictOf("error", errors.Unwrap(err).Error()), nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBody))
	if err != nil {
		return value.DictOf("error", err.Error()), nil
	}
	if response.StatusCode >= http.StatusBadRequest && q.RaiseError {
		return value.DictOf("error", Refusal(response).Error(), "status", response.StatusCode), nil
	}
	if q.TextOut != "" {
		err = files.WriteText(env, q.TextOut, string(body), files.Perms{})
	}
	return q.describe(response, body), err
}

func encodeForm(fields *value.Dict) string {
	form := url.Values{}
	for key, v := range fields.Named() {
		form[key] = value.Strings(v)
	}
	return form.Encode()
}

func (q *Query) request(ctx context.Context, address string) (*http.Request, error) {
	var body string
	if form, ok := q.Data.(*value.Dict); ok {
		body = encodeForm(form)
	} else if q.Data != nil {
		body = value.Str(q.Data)
	} else if q.DataFile != "" {
		data, err := os.ReadFile(q.DataFile)
		if err != nil {
			return nil, err
		}
		body = string(data)
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(q.Method), address, strings.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL or the method is malformed")
	}
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+encodeForm(q.Params), "&")
	q.addHeaders(request)
	return request, nil
}

func (q *Query) addHeaders(request *http.Request) {
	request.Header.Set("User-Agent", q.Agent)
	if request.Method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, v := range q.HeaderDict.Named() {
		request.Header.Set(name, value.Str(v))
	}
	for _, line := range q.HeaderList {
		name, text, _ := strings.Cut(line, ":")
		request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	if q.Username != "" {
		request.SetBasicAuth(q.Username, q.Password)
	}
}

func (q *Query) describe(response *http.Response, body []byte) *value.Dict {
	result := value.DictOf("body", string(body), "status", response.StatusCode, "text", string(body))
	if q.Headers {
		headers := &value.Dict{}
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			headers.Set(name, strings.Join(response.Header[name], ","))
		}
		result.Set("headers", headers)
	}
	kind := q.DecodeType
	if kind == "auto" {
		kind = response.Header.Get("Content-Type")
	}
	var data value.Value
	var err error
	switch {
	case !q.Decode:
		return result
	case strings.Contains(kind, "json"):
		data, err = value.ParseJSON(body)
	case strings.Contains(kind, "yaml"):
		data, err = yaml.Load(body)
	case strings.Contains(kind, "xml"):
		err = errors.New("decoding XML is not supported by Natron")
	default:
		return result
	}
	if result.Set("dict", data); err != nil {
		result.Set("error", err.Error())
	}
	return result
}

// Retry calls attempt until it reports success or some seconds have passed.
func Retry(ctx context.Context, seconds, interval float64, attempt func() (done bool)) {
	deadline := time.Now().Add(clock.Seconds(seconds))
	for !attempt() && time.Now().Before(deadline) {
		if clock.Sleep(ctx, clock.Seconds(max(interval, 0.1))) != nil {
			return
		}
	}
}
