/**
 * Calls: who makes them, what travels with them, and what runs around them. The rules of {@link
 * io.penstock} on subscribing, failures and threads apply.
 *
 * <p>Programs implement {@link io.penstock.call.Interceptor}. The other interfaces are implemented
 * by the library, and may gain methods. Enums may gain constants, so give a {@code switch} a
 * default.
 */
@NullMarked
package io.penstock.call;

import org.jspecify.annotations.NullMarked;
