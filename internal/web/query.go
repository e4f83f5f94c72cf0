package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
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
	HeaderFile string      `arg:"header_file" doc:"A file on the minion of headers to send."`
	Username   string      `arg:"username" doc:"The user for basic authentication."`
	Password   string      `arg:"password" doc:"The password for basic authentication."`
	Auth       []string    `arg:"auth" doc:"The user and the password, as a list."`
	Agent      string      `arg:"agent" default:"Natron" doc:"The User-Agent header."`
	Decode     bool        `arg:"decode" doc:"Also return the body as data, under dict."`
	DecodeType string      `arg:"decode_type" default:"auto" doc:"json, yaml, xml, plain or auto."`
	Headers    bool        `arg:"headers" doc:"Also return the response's headers."`
	TextOut    string      `arg:"text_out" doc:"A file to write the body to."`
	DecodeOut  string      `arg:"decode_out,keyword" doc:"A file to write the body to, if decode is set."`
	HeadersOut string      `arg:"headers_out,keyword" doc:"A file to write the response's headers to."`
	Multipart  bool        `arg:"formdata,keyword" doc:"Send the body as a file of a multipart form."`
	FieldName  string      `arg:"formdata_fieldname,keyword" doc:"The name of that form's field."`
	FileName   string      `arg:"formdata_filename,keyword" doc:"The name of that form's file."`
	VerifySSL  bool        `arg:"verify_ssl" default:"true" doc:"False accepts any HTTPS certificate."`
	CABundle   string      `arg:"ca_bundle" doc:"A file of the certificates to trust."`
	Cert       []string    `arg:"cert" doc:"The client's certificate file, and its key file."`
	RaiseError bool        `arg:"raise_error" default:"true" doc:"False treats a status of 400 or more like any other."`
	Timeout    float64     `arg:"timeout|request_timeout" doc:"Seconds to wait for the whole response."`

	DataRender     bool        `arg:"data_render,keyword" doc:"Render data_file first."`
	DataRenderer   string      `arg:"data_renderer,keyword" doc:"The renderers for that; those of an SLS by default."`
	HeaderRender   bool        `arg:"header_render,keyword" doc:"Render header_file first."`
	HeaderRenderer string      `arg:"header_renderer,keyword" doc:"The renderers for that; those of an SLS by default."`
	TemplateDict   *value.Dict `arg:"template_dict,keyword" doc:"Variables for those templates."`
	Cookies
	_ args.Ignored     `arg:"backend|node|decode_body|hide_fields|port|opts"`
	_ args.Unsupported `arg:"stream|handle"`
}

// Renderer returns what a file gives through a pipeline such as jinja|yaml, or "" for the default one.
type Renderer func(ctx context.Context, env *job.Env, path, pipeline string, variables *value.Dict) (value.Value, error)

// readFiles puts what data_file and header_file hold among the other arguments.
func (q *Query) readFiles(ctx context.Context, env *job.Env, render Renderer) (err error) {
	read := func(path string, rendered bool, pipeline string) (value.Value, error) {
		if rendered {
			return render(ctx, env, path, pipeline, q.TemplateDict)
		}
		return files.ReadText(path)
	}
	if q.DataFile != "" {
		q.Data, err = read(q.DataFile, q.DataRender, q.DataRenderer)
	}
	if q.HeaderFile == "" || err != nil {
		return err
	}
	headers, err := read(q.HeaderFile, q.HeaderRender, q.HeaderRenderer)
	if byName, ok := headers.(*value.Dict); ok {
		q.HeaderDict = byName
	} else {
		q.HeaderList = strings.Split(value.Str(headers), "\n")
	}
	return err
}

// Send returns the body, text and status of the response. A failed request is an "error" in the
// result, as in Salt; only bad arguments are an error of the call.
func (q *Query) Send(ctx context.Context, env *job.Env, address string, render Renderer) (*value.Dict, error) {
	if err := q.readFiles(ctx, env, render); err != nil {
		return nil, err
	}
	request, err := q.request(ctx, address)
	if err != nil {
		return nil, err
	}
	client, err := NewClient(env.Config, TLS{SkipVerify: !q.VerifySSL, CABundle: q.CABundle, Cert: q.Cert})
	if err != nil {
		return nil, err
	}
	client.Timeout = cmp.Or(clock.Seconds(q.Timeout), client.Timeout)
	saveCookies, err := q.attach(env, client)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return value.DictOf("error", errors.Unwrap(err).Error()), nil
	}
	defer response.Body.Close()
	if err := saveCookies(); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBody))
	if err != nil {
		return value.DictOf("error", err.Error()), nil
	}
	if response.StatusCode >= http.StatusBadRequest && q.RaiseError {
		return value.DictOf("error", Refusal(response).Error(), "status", response.StatusCode), nil
	}
	return q.describe(response, body), q.save(env, response.Header, string(body))
}

func (q *Query) save(env *job.Env, header http.Header, body string) (err error) {
	var headers strings.Builder
	_ = header.Write(&headers) // a Builder does not fail
	texts := map[string]string{q.HeadersOut: headers.String(), q.TextOut: body}
	if q.Decode {
		texts[q.DecodeOut] = body
	}
	delete(texts, "")
	for path, text := range texts {
		err = errors.Join(err, files.WriteText(env, path, text, files.Perms{}))
	}
	return err
}

func encodeForm(fields *value.Dict) string {
	form := url.Values{}
	for key, v := range fields.Named() {
		form[key] = value.Strings(v)
	}
	return form.Encode()
}

func (q *Query) request(ctx context.Context, address string) (*http.Request, error) {
	body, contentType, err := q.body()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(q.Method), address, strings.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL or the method is malformed")
	}
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+encodeForm(q.Params), "&")
	q.addHeaders(request, contentType)
	return request, nil
}

func (q *Query) body() (text, contentType string, err error) {
	if form, ok := q.Data.(*value.Dict); ok {
		text = encodeForm(form)
	} else if q.Data != nil {
		text = value.Str(q.Data)
	}
	if !q.Multipart {
		return text, "application/x-www-form-urlencoded", nil
	} else if q.FieldName == "" {
		return "", "", errors.New("formdata_fieldname is required when formdata=True")
	}
	var body strings.Builder
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile(q.FieldName, q.FileName)
	if err == nil {
		_, err = io.WriteString(part, text)
	}
	err = errors.Join(err, form.Close())
	return body.String(), form.FormDataContentType(), err
}

func (q *Query) addHeaders(request *http.Request, contentType string) {
	request.Header.Set("User-Agent", q.Agent)
	if request.Method == http.MethodPost || q.Multipart {
		request.Header.Set("Content-Type", contentType)
	}
	for name, v := range q.HeaderDict.Named() {
		request.Header.Set(name, value.Str(v))
	}
	for _, line := range q.HeaderList {
		if name, text, isHeader := strings.Cut(line, ":"); isHeader {
			request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
		}
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	if len(q.Auth) == 2 {
		request.SetBasicAuth(q.Auth[0], q.Auth[1])
	} else if q.Username != "" {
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
		data, err = decodeXML(body)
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
