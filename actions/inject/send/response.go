package send

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"mime/multipart"
	"strconv"

	"github.com/valyala/fasthttp"

	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/soap"
)

// checkResponse decodes the body of response in place. It returns nil for a 2xx status without a SOAP fault.
func checkResponse(response *fasthttp.Response) *result.Failure {
	if err := decodeBody(response); err != nil {
		return &result.Failure{Kind: result.Unknown, Code: "unreadable reply", Example: err.Error()}
	}
	fault := soap.FindFault(response.Body())
	if fault != nil {
		return &result.Failure{Kind: result.SOAPFault, Code: fault.Code, Example: fault.Reason}
	}
	statusCode := response.StatusCode()
	if statusCode/100 != 2 {
		example := cmp.Or(string(response.Body()), fasthttp.StatusMessage(statusCode))
		return &result.Failure{Kind: result.HTTPStatus, Code: strconv.Itoa(statusCode), Example: example}
	}
	return nil
}

// decodeBody decompresses the body and replaces an MTOM multipart body with its first part, the envelope.
func decodeBody(response *fasthttp.Response) error {
	if len(response.Header.ContentEncoding()) > 0 && len(response.Body()) > 0 {
		body, err := response.BodyUncompressedWithLimit(maxResponseBytes)
		if err != nil {
			return err
		}
		response.SetBodyRaw(body)
	}
	if !isMultipart(response.Header.ContentType()) {
		return nil
	}
	_, parameters, err := mime.ParseMediaType(string(response.Header.ContentType()))
	if err != nil {
		return err
	}
	mimePart, err := multipart.NewReader(bytes.NewReader(response.Body()), parameters["boundary"]).NextPart()
	if err != nil {
		return err
	}
	envelope, err := io.ReadAll(mimePart)
	response.SetBodyRaw(envelope)
	return err
}

func isMultipart(contentType []byte) bool {
	const prefix = "multipart/"
	return len(contentType) > len(prefix) && bytes.EqualFold(contentType[:len(prefix)], []byte(prefix))
}
