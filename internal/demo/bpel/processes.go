package bpel

import "time"

// Domain is a set of deployed processes.
type Domain struct {
	Ref  int
	Name string
}

var (
	shopDomain    = Domain{0, "shop"}
	financeDomain = Domain{1, "finance"}
)

// Domains lists every domain.
var Domains = []Domain{shopDomain, financeDomain}

// Process is a deployed process.
type Process struct {
	Domain         Domain
	Name, Revision string
	// Callback is the operation that the process receives by correlation key, or empty.
	Callback string
	// A root instance's title is titlePrefix + key. Keys of background traffic start with keyPrefix.
	titlePrefix, keyPrefix string
	steps                  []step
}

func newProcess(domain Domain, name, revision string, steps ...step) *Process {
	return &Process{Domain: domain, Name: name, Revision: revision, steps: steps}
}

func (p *Process) withTitle(title, keyPrefix string) *Process {
	p.titlePrefix, p.keyPrefix = title+" ", keyPrefix
	return p
}

func (p *Process) withCallback(callback string) *Process {
	p.Callback = callback
	return p
}

// maxFlowInstances is an upper bound on the number of instances in one flow.
const maxFlowInstances = 10

const ms = time.Millisecond

// These variables define the processes that background traffic starts, and their subprocesses.
var (
	fulfilOrder = newProcess(shopDomain, "FulfilOrder", "2.1",
		newWorkStep("validateOrder", 120*ms),
		newCallStep(checkStock), newCallStep(takePayment), newCallStep(shipOrder)).withTitle("Order", "SO")
	checkStock = newProcess(shopDomain, "CheckStock", "1.3",
		newWorkStep("queryWarehouse", 250*ms), newFaultStep(.006)).withTitle("Stock of", "SKU")
	takePayment = newProcess(shopDomain, "TakePayment", "1.4",
		newWorkStep("priceBasket", 80*ms), newCallStep(screenFraud, chargeCard))
	screenFraud = newProcess(shopDomain, "ScreenFraud", "1.0", newWorkStep("scoreOrder", 400*ms))
	chargeCard  = newProcess(shopDomain, "ChargeCard", "3.0",
		newWorkStep("checkCard", 40*ms), newFaultStep(.02), newPartnerStep("authorizeCard", 500*ms, getGatewayFault))
	shipOrder = newProcess(shopDomain, "ShipOrder", "1.1", newWorkStep("bookCarrier", 1500*ms),
		newCallStep(notifyShopper))
	// The same process name is deployed in two domains.
	notifyShopper = newProcess(shopDomain, "NotifyCustomer", "1.0", newWorkStep("sendMail", 300*ms))
	notifyDebtor  = newProcess(financeDomain, "NotifyCustomer", "1.2", newWorkStep("sendLetter", 600*ms))

	syncCustomer = newProcess(shopDomain, "SyncCustomer", "1.7",
		newWorkStep("updateRecord", 20*time.Second), newFaultStep(.015)).withTitle("Customer", "C")
	refundOrder = newProcess(shopDomain, "RefundOrder", "1.0",
		newReviewStep("Approve refund", 5*time.Hour, "returns-desk"),
		newCallStep(notifyShopper)).withTitle("Refund", "RF")

	issueInvoice = newProcess(financeDomain, "IssueInvoice", "2.0",
		newWorkStep("renderInvoice", 45*time.Second),
		newCallStep(postToLedger), newCallStep(notifyDebtor)).withTitle("Invoice", "INV")
	postToLedger = newProcess(financeDomain, "PostToLedger", "1.5", newPartnerStep("postEntry", 200*ms, getLedgerFault))
	reviewCredit = newProcess(financeDomain, "ReviewCredit", "1.1", newWorkStep("fetchRating", 3*time.Second),
		newReviewStep("Review credit limit", 30*time.Hour, "risk", "sales", "treasury"),
		newCallStep(notifyDebtor)).withTitle("Credit limit", "CL")
)

// Names of the processes that only external requests start, so that the counts of a load run are exact.
const (
	SubmitOrder  = "SubmitOrder"  // creates one instance
	AwaitPayment = "AwaitPayment" // waits for a callback with its key
	RequestQuote = "RequestQuote" // invokes PriceQuote, which invokes ApproveQuote, which sends the callback
)

// OnPaid is the callback operation of AwaitPayment.
const OnPaid = "onPaid"

var (
	approveQuote = newProcess(shopDomain, "ApproveQuote", "1.0",
		newWorkStep("approve", 300*ms), newCallbackStep(RequestQuote))
	priceQuote = newProcess(shopDomain, "PriceQuote", "1.0", newWorkStep("price", 300*ms), newSendStep(approveQuote))

	// Services lists the processes that Start accepts.
	Services = []*Process{
		newProcess(shopDomain, SubmitOrder, "1.0", newWorkStep("recordOrder", 400*ms)),
		newProcess(shopDomain, AwaitPayment, "1.0", newWorkStep("openAccount", 10*ms),
			receiveCallback).withCallback(OnPaid),
		newProcess(shopDomain, RequestQuote, "1.0", newSendStep(priceQuote), receiveCallback).withCallback("onQuote"),
	}
)
