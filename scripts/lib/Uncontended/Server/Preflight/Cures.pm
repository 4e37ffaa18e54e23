package Uncontended::Server::Preflight::Cures;

# The commands that mend what pg_preflight finds.  Each function returns the end
# of a finding: a sentence, and then a line that can be pasted.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';

our @EXPORT_OK = qw(cure locale_cure removal_cure renaming_cure);

sub cure ($advice, $command)
{
	return ". $advice:\n      $command";
}

# No line is deleted, so that the numbers in the other cures stay right.
sub edit_line ($setting, $replacement)
{
	my $file = $setting->{file} =~ s/'/'\\''/gr;

	return
	  "sed -i --follow-symlinks '$setting->{line}s/$setting->{name}/$replacement/I' '$file'";
}

sub removal_cure ($setting)
{
	return cure('To take it out, in a shell', edit_line($setting, '#&'))
	  if $setting->{file};
	return cure('To take it out, in psql', $setting->{reset})
	  if $setting->{reset};
	return '';
}

# ALTER ROLE will not do: a server that knows a setting by two names stores and
# resets only one of them.
sub renaming_cure ($setting, $name)
{
	return cure("To name it $name, in a shell", edit_line($setting, $name))
	  if $setting->{file};
	return ". Name it $name." unless $setting->{item};

	my ($old, $new) = map { s/'/''/gr } $setting->{item},
	  "$name=$setting->{value}";

	return cure(
		"To name it $name, in psql",
		"UPDATE pg_db_role_setting SET setconfig = array_replace(setconfig, '$old', '$new');"
	);
}

sub locale_cure ($locale)
{
	my ($source) = $locale =~ /\A([a-z]+_[a-z]+)\.utf-?8\z/aai or return '';

	return cure(
		"To make it from the system's locale sources, as root in a shell",
		"localedef --no-archive -i $source -f UTF-8 $locale");
}

1;
