/** Requests, streams and channels: routes, and the life of each call on both sides. */
@NullMarked
package io.penstock.internal.call;

import org.jspecify.annotations.NullMarked;
