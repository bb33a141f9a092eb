// Reads a JSON array of statements, and writes an array of their syntax errors, "" for none.
const { antlr4tsSQL, SQLDialect } = require("antlr4ts-sql");
const { Token } = require("antlr4ts");
const { PredictionMode } = require("antlr4ts/atn/PredictionMode");

const grammar = new antlr4tsSQL(SQLDialect.PLSQL);

function findError(statement, mode) {
  const errors = [];
  const syntaxError = (_, __, line, column, message) => errors.push(`${line}:${column} ${message.slice(0, 200)}`);
  const listeners = [{ syntaxError }];
  const parser = grammar.getParser(grammar.getTokens(statement + ";", listeners), listeners);
  parser.interpreter.setPredictionMode(mode);
  // Parse exactly one statement: the script rule could accept a trailing token as the next statement.
  parser.unit_statement();
  const next = parser.currentToken;
  return errors[0] ?? (next.type === Token.EOF || next.startIndex === statement.length ? "" : `unexpected ${next.text}`);
}

// SLL is much faster, and accepts nothing that LL rejects.
const statements = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(statements.map((s) => findError(s, PredictionMode.SLL) && findError(s, PredictionMode.LL))));
