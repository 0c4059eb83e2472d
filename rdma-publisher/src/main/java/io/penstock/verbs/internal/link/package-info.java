/** The {@code verbs} transport: links over reliable connected queue pairs, and their set-up. */
@NullMarked
package io.penstock.verbs.internal.link;

import org.jspecify.annotations.NullMarked;
