# Paste this at https://api.slack.com/apps: Create New App, From a manifest.
display_information:
  name: Company Bible
  description: Reads the channels that it is in, for your company's own wiki.
features:
  bot_user:
    display_name: company-bible
    always_online: false
oauth_config:
  scopes:
    bot:
      - channels:history
      - channels:join
      - channels:read
      - files:read
      - groups:history
      - groups:read
      - usergroups:read
      - users:read
      - users:read.email
settings:
  event_subscriptions:
    bot_events:
      - channel_created
      - channel_deleted
      - channel_id_changed
      - channel_left
      - channel_rename
      - group_archive
      - group_deleted
      - group_left
      - group_rename
      - member_joined_channel
      - member_left_channel
      - message.channels
      - message.groups
      - subteam_created
      - subteam_members_changed
      - subteam_updated
      - team_join
      - user_change
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
