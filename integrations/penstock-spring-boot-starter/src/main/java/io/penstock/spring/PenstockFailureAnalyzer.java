package io.penstock.spring;

import io.penstock.PenstockException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a failed start by Penstock's own message, which has the remedy, not by a stack trace. */
final class PenstockFailureAnalyzer extends AbstractFailureAnalyzer<PenstockException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, PenstockException cause) {
    return new FailureAnalysis(cause.getMessage(), "Check the penstock.* properties.", cause);
  }
}
