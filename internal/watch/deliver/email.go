package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/textproto"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"bpmtop/internal/config"
	"bpmtop/internal/tlsconfig"
	"bpmtop/internal/watch/digest"
)

type mailer struct {
	*config.Email
	client *mail.Client
	log    *slog.Logger
}

func newMailer(ctx context.Context, settings *config.Email, log *slog.Logger) (*mailer, error) {
	password, passwordErr := settings.Password().Read(ctx)
	tlsConfig, tlsErr := tlsconfig.Load(settings.CAFile)
	if err := cmp.Or(passwordErr, tlsErr); err != nil {
		return nil, err
	}
	tlsConfig.ServerName = settings.Host
	options := []mail.Option{
		mail.WithTimeout(sendTimeout), mail.WithTLSConfig(tlsConfig), mail.WithTLSPolicy(mail.TLSMandatory),
	}
	// Only one login is attempted, so the mechanisms exclude CRAM-MD5, which some servers advertise but cannot verify.
	authOption := mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin)
	switch settings.TLSMode() {
	case config.ImplicitTLS:
		options = append(options, mail.WithSSL())
	case config.NoTLS: // the config permits a login without TLS only on loopback
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
		authOption = mail.WithSMTPAuth(mail.SMTPAuthPlain)
	}
	if settings.User != "" {
		options = append(options, authOption, mail.WithUsername(settings.User), mail.WithPassword(password))
	}
	client, err := mail.NewClient(settings.Host, append(options, mail.WithPort(settings.EffectivePort()))...)
	return &mailer{Email: settings, client: client, log: log}, err
}

func (m *mailer) buildMessage(intervalDigest digest.Digest) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.Subject("[bpmtop] " + intervalDigest.Headline())
	message.SetMessageIDWithValue(intervalDigest.ID + "@bpmtop") // identical for each retry
	message.SetDateWithValue(intervalDigest.To)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, intervalDigest.Body())
	return message, errors.Join(message.From(m.From), message.To(m.To...))
}

func (m *mailer) sendDigest(ctx context.Context, d digest.Digest) error {
	message, err := m.buildMessage(d)
	if err != nil {
		return err
	}
	session, err := m.client.DialToSMTPClientWithContext(ctx)
	if isLoginRejection(err) {
		err = fmt.Errorf("%w (%w): check user and the password in watch.email", ErrLogin, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", net.JoinHostPort(m.Host, strconv.Itoa(m.EffectivePort())), err)
	}
	defer session.Close()
	if err := m.sendEnvelope(session, message); err != nil {
		return err
	}
	body, err := session.Data()
	if err != nil {
		return err
	}
	if _, err := message.WriteTo(body); err != nil {
		return err
	}
	if err := body.Close(); isPermanentSMTPError(err) {
		return RejectedError{err}
	} else if err != nil {
		return err
	}
	_ = session.Quit() // the message has been accepted
	return nil
}

// sendEnvelope sends MAIL and RCPT for message. It skips a recipient with a 5xx reply, and fails if all are skipped.
// go-mail aborts at the first rejected recipient, so one deleted mailbox would block every alert.
func (m *mailer) sendEnvelope(session *smtp.Client, message *mail.Msg) error {
	sender, senderErr := message.GetSender(false)
	recipients, recipientsErr := message.GetRecipients()
	if err := cmp.Or(senderErr, recipientsErr); err != nil {
		return err
	}
	if err := session.Mail(sender); err != nil {
		return fmt.Errorf("sender %s: %w", sender, err)
	}
	var rejections []error
	for _, recipient := range recipients {
		err := session.Rcpt(recipient)
		if err == nil {
			continue
		}
		rejections = append(rejections, fmt.Errorf("recipient %s: %w", recipient, err))
		if !isPermanentSMTPError(err) || len(rejections) == len(recipients) {
			return errors.Join(rejections...)
		}
	}
	for _, err := range rejections {
		m.log.Warn("a recipient was rejected; sending to the others", "error", err)
	}
	return nil
}

// isLoginRejection reports whether err is a 5xx reply to AUTH. go-mail identifies AUTH only in the error message.
func isLoginRejection(err error) bool {
	return isPermanentSMTPError(err) && strings.Contains(err.Error(), "SMTP AUTH failed")
}

func isPermanentSMTPError(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code >= 500
}
