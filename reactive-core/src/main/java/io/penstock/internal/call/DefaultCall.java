package io.penstock.internal.call;

import io.penstock.Endpoint;
import io.penstock.call.Call;
import io.penstock.call.Metadata;
import io.penstock.internal.wire.EncodedMetadata;

/** The one implementation of {@link Call}. */
record DefaultCall(Endpoint endpoint, String route, Call.Type type, EncodedMetadata metadata)
    implements Call {
  DefaultCall with(Metadata other) {
    return other == metadata
        ? this
        : new DefaultCall(endpoint, route, type, EncodedMetadata.of(other));
  }

  @Override
  public String toString() {
    return "Call[" + type + " '" + route + "' on " + endpoint + "]";
  }
}
