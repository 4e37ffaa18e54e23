package Uncontended::Sys::Secrets;

# Keeping passwords out of what we save and print.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
our @EXPORT_OK = qw(redact holds_secret);

my $key = qr/\w*(?:password|passphrase|secret|scram_\w+_key)/i;
my $quoted = qr/'(?:[^'\\]|\\.|'')*'/;

# Hides the secrets of connection strings, of URIs and of SQL.
sub redact ($text)
{
	return $text =~ s/\b($key\s*=\s*)(?:$quoted|[^\s&']+)/$1***/gr =~
	  s/\b(password\s+)$quoted/$1'***'/gir =~
	  s{(://[^/\@:\s]*:)[^/\s]*\@}{$1***\@}gr;
}

sub holds_secret ($text)
{
	my $decoded = $text =~ s/%([[:xdigit:]]{2})/chr hex $1/ger;

	return scalar grep { redact($_) ne $_ } $text, $decoded;
}

1;
