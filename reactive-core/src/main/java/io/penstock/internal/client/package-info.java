/** A client: endpoints to a set of addresses, and the calls that it deals among them. */
@NullMarked
package io.penstock.internal.client;

import org.jspecify.annotations.NullMarked;
