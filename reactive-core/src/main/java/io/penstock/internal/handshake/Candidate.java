package io.penstock.internal.handshake;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.TransportInfo;
import io.penstock.spi.Domain;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A transport that a node may choose, with its domain or the reason that it has none. */
public final class Candidate implements TransportInfo {
  private final String name;
  private final @Nullable Domain domain;
  private final @Nullable String problem;

  Candidate(String name, @Nullable Domain domain, @Nullable String problem) {
    this.name = name;
    this.domain = domain;
    this.problem = problem;
  }

  /** Returns the domain, or throws the reason. */
  public Domain domain() {
    if (domain == null) {
      throw new PenstockException(Reason.TRANSPORT_UNAVAILABLE, requireNonNull(problem));
    }
    return domain;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public boolean isUsable() {
    return domain != null;
  }

  @Override
  public Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  @Override
  public Map<String, String> details() {
    return domain == null ? Map.of() : Collections.unmodifiableMap(domain.describe());
  }

  @Override
  public String toString() {
    return name + (problem == null ? "" : " (" + problem + ")");
  }
}
